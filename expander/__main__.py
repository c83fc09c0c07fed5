import sys

from plugin.launch import launch

launch(["expand", *sys.argv[1:]])
