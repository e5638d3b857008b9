"""Labelled messages, and the commands that train and measure the reader on them."""
