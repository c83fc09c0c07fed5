"""The one parser, over token trees. Each module holds one category of syntax; `entry` is the way in."""
