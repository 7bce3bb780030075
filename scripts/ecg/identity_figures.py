"""Print identity's figures, cross-validated by person: `python -m scripts.ecg.identity_figures`."""

from collections import defaultdict

import numpy as np
from scripts.ecg.identity_model import People, build, read_people

from metalgo import Engine, Run, Scores
from metalgo_ecg.identity.matchers import MATCHERS, Probe

FOLDS = 5


def answer(system: Engine, probe: Probe) -> int:
    return int(Run([probe], Scores(range(len(probe.gallery) + 1))).result(system)[0].argmax())


def main(people: People) -> None:
    gallery = [[own[0].template] for own in people.values()]
    right: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for fold in range(FOLDS):
        model = build({person: own for person, own in people.items() if person % FOLDS != fold})
        learned = model.settings["metric"], model.settings["scales"]
        for person in range(fold, len(people), FOLDS):
            first, *later = people[person]
            others = gallery[:person] + gallery[person + 1 :]
            for visit in later:
                known, stranger = (Probe(visit.template, among, *learned) for among in (gallery, others))
                day = "same day" if visit.date == first.date else "another day"
                for system in *MATCHERS, model.systems["default"]:
                    right[system.name][day].append(answer(system, known) == person)
                    right[system.name]["stranger unknown"].append(answer(system, stranger) == len(others))
    for name, columns in right.items():
        print(
            name, *(f"{key} {np.mean(hits):.1%} of {len(hits)}" for key, hits in columns.items()), sep=" | "
        )


if __name__ == "__main__":
    main(read_people())
