import sys

from gestured.cli.main import main

sys.exit(main())
