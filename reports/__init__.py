"""A small document model and its renderers. Nothing here computes a result, or reads text as markup."""
