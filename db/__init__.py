"""The campaign database of agree: schema, migrations and queries. It takes and returns tables."""
