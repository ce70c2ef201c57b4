"""Chat exports and data sets: files of many conversations, which belong to no folder."""
