"""`mlbench schema`: the config's JSON Schema."""

import json


def schema() -> None:
    """Print the JSON Schema of a config, for editors.

    \b
    mlbench schema > mlbench.schema.json
    """
    from mlbench.experiment.config.json_schema import config_schema

    print(json.dumps(config_schema(), indent=2))
