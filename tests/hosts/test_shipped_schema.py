from plugin.dsh import schema


def test_the_schema_that_ships_with_the_dsh_plugin_is_current():
    is_current = schema.PATH.read_text("utf-8") == schema.generate()
    assert is_current, "plugin/dsh/schema.json is stale. Run: python -m plugin.dsh.schema"
