"""The labels task: each coder gives an item one category, one number or one set of labels."""
