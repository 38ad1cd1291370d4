"""The pretrained reader, which encodes a passage once and scores all of its pairs."""
