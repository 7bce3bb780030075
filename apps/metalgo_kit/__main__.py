import sys

from metalgo_kit.command import main

sys.exit(main())
