import sys

from plugin.cli import main

sys.exit(main(["expand", *sys.argv[1:]]))
