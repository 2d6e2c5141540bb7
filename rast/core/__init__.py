"""The flat files that go to the Hub with a model. They import only one another."""
