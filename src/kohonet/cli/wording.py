"""The library's messages name Python's parameters, as in `encoding=`. Here they become options.

Rewording where a message is printed also reaches one that a thread or a Dask worker raised.
"""

import re

_PARAMETER = re.compile(r"`([a-z_]+)=([^`]*)`")
_OPTIONS = {
    "groups": "group",
    "hidden_layer_sizes": "hidden",
    "max_epochs": "epochs",
    "n_jobs": "jobs",
    "n_prototypes": "prototypes",
    "n_regions": "regions",
    "random_state": "seed",
    "sample_weight": "weight",
    "transforms": "transform",
}


def with_option_names(message: str) -> str:
    """
    >>> from kohonet.cli.wording import with_option_names
    >>> with_option_names("Give `encoding=`, `header=False` or `text=['cost']`.")
    "Give --encoding, --no-header or --text 'cost'."
    """
    return _PARAMETER.sub(_as_option, message)


def _as_option(parameter: re.Match[str]) -> str:
    name, value = parameter.groups()
    option = _OPTIONS.get(name, name).replace("_", "-")
    if value == "False":
        return f"--no-{option}"
    if value in ("", "True"):
        return f"--{option}"
    return f"--{option} {value.removeprefix('[').removesuffix(']') or 'none'}"
