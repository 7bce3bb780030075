from metalgo_kit.outside import Outside


def test_a_package_offers_an_engine_through_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "addon-1.dist-info").mkdir()
    (tmp_path / "addon-1.dist-info" / "METADATA").write_text("Name: addon\nVersion: 1\n")
    (tmp_path / "addon-1.dist-info" / "entry_points.txt").write_text("[metalgo.engines]\nroot = math:sqrt\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert Outside(engine=["root"]).functions["root"](9) == 3
