"""What the apps share: the command, its options, batches and reports.

Import from the modules. This file stays empty so that `metalgo --help` loads next to nothing.
"""
