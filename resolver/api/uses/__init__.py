"""Where the workspace's own code names an item."""
