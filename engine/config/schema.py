"""Every setting by its dotted key, and the checking of single values."""

import math
import re
import tomllib
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple, get_args, get_origin

import msgspec
import tomli_w

from gymdeck.engine.config.agents import agent_kind
from gymdeck.engine.config.sections.base import Role, Section, Subject
from gymdeck.engine.config.settings import Config
from gymdeck.engine.errors import InputError, describe, suggest

# Each keyword argument in these settings has a key of its own too, such as env.kwargs.gravity.
KWARGS = ("env.kwargs", "eval.kwargs")


class Setting(NamedTuple):
    """The fields after `default` are the arguments of `doc`, which explains them."""

    key: str
    annotation: Any
    default: Any
    role: Role
    agents: tuple[str, ...]
    specific_to: tuple[Subject, ...]
    in_trial: bool
    shared: bool
    shapes_weights: bool
    per_machine: bool
    editable: bool
    live: bool

    @property
    def type(self) -> Any:
        return get_args(self.annotation)[0]

    @property
    def meta(self) -> msgspec.Meta:
        meta: msgspec.Meta = get_args(self.annotation)[1]
        return meta

    @property
    def help(self) -> str:
        return self.meta.description or ""

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.type) if get_origin(self.type) is Literal else ()

    @property
    def expects(self) -> str:
        """The values that fit, in words."""
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if get_origin(self.type) is tuple:
            item = get_args(self.type)[0]
            if get_origin(item) is Literal:
                return "a list from " + ", ".join(get_args(item))
            return "a list of lists" if get_origin(item) is tuple else "a list of numbers"
        words = {bool: "true or false", str: "text", int: "a whole number", float: "a number"}
        noun = words.get(self.type, "a table" if get_origin(self.type) is dict else "a number or none")
        limits = {
            "at least": self.meta.ge,
            "above": self.meta.gt,
            "at most": self.meta.le,
            "below": self.meta.lt,
        }
        bounds = " and ".join(f"{word} {limit:,.15g}" for word, limit in limits.items() if limit is not None)
        return f"{noun}, {bounds}" if bounds else noun

    def applies_to(self, agent: str) -> bool:
        return not self.agents or agent_kind(agent) in self.agents


def _setting(key: str, section: type[Section], field: msgspec.structs.FieldInfo) -> Setting:
    defaults = {name: getattr(section, name) for name in ("role", "agents", "specific_to", "in_trial")}
    declared = defaults | get_args(field.type)[1].extra
    return Setting(key, field.type, getattr(section(), field.name), **declared)


SECTIONS: dict[str, type[Section]] = {
    field.name: field.type for field in msgspec.structs.fields(Config) if isinstance(field.default, Section)
}
SETTINGS = {
    (key := f"{name}.{field.name}"): _setting(key, section, field)
    for name, section in SECTIONS.items()
    for field in msgspec.structs.fields(section)
}


def find_setting(key: str) -> Setting:
    if key not in SETTINGS:
        elsewhere = [known for known in SETTINGS if known.split(".")[1] == key.rpartition(".")[2]]
        hint = f" Did you mean {' or '.join(elsewhere)}?" if elsewhere else suggest(key, SETTINGS)
        raise InputError(f"Unknown setting {key}.{hint}")
    return SETTINGS[key]


def split_argument(key: str) -> tuple[str, str]:
    """The key of a setting, and the name of a keyword argument within it, if the key names one."""
    setting = next((each for each in KWARGS if key.startswith(f"{each}.")), key)
    return setting, key[len(setting) + 1 :]


def with_single_arguments(values: Mapping[str, Any]) -> dict[str, Any]:
    """`values` with a key for each keyword argument, in place of their tables."""
    arguments = {f"{key}.{name}": value for key in KWARGS for name, value in values.get(key, {}).items()}
    return {key: value for key, value in values.items() if key not in KWARGS} | arguments


def keys_where(condition: Callable[[Setting], object]) -> tuple[str, ...]:
    return tuple(key for key, setting in SETTINGS.items() if condition(setting))


def without_specific(values: Mapping[str, Any], subject: Subject) -> dict[str, Any]:
    """`values` without the settings that suit only their own environment, or only their own family of agents."""
    specific = keys_where(lambda setting: subject in setting.specific_to)
    return {key: value for key, value in values.items() if split_argument(key)[0] not in specific}


def check_value(key: str, value: Any) -> Any:
    """`value` as the setting's type, or an InputError that says what would fit."""
    table, argument = split_argument(key)
    if table in KWARGS:
        try:
            tomli_w.dumps({"value": value})
        except TypeError, ValueError:
            raise InputError(f"{key} must be a TOML value, so that the run can store it, not {value!r}.") from None
    if argument:
        return value
    setting = find_setting(key)
    exact = setting.type is str or get_origin(setting.type) in (dict, Literal)
    try:
        return msgspec.convert(value if exact else _tidied(value), setting.annotation, strict=exact)
    except (ValueError, msgspec.ValidationError) as error:
        detail = f" ({describe(error).partition(': ')[2]})" if isinstance(value, list | tuple) else ""
        raise InputError(f"{key} must be {setting.expects}, not {format_value(value)}{detail}.") from None


def parse_value(key: str, text: str) -> Any:
    """A typed value: TOML, or a bare word."""
    text = text.strip()
    value: Any = {"True": True, "False": False}.get(text, text)
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        value = tomllib.loads(f"value = {text}")["value"]
    if key in SETTINGS and SETTINGS[key].type is str and not isinstance(value, str):
        value = text
    return check_value(key, value)


def parse_assignment(text: str) -> tuple[str, Any]:
    """The key and checked value of `section.key=value`."""
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"Expected section.key=value, not {text!r}.")
    return key.strip(), parse_value(key.strip(), value)


def format_value(value: Any) -> str:
    """One line that `parse_value` reads back."""
    if value is None:
        return "none"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(format_value, value)) + "]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{format_value(key)}={format_value(item)}" for key, item in value.items()) + "}"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").strip()


def flatten(config: Config) -> dict[str, Any]:
    """The settings that the config's agent uses, by dotted key."""
    return {
        key: getattr(getattr(config, key.split(".")[0]), key.split(".")[1])
        for key, setting in SETTINGS.items()
        if setting.applies_to(config.agent.name)
    }


def settings_mark(config: Config) -> str:
    """A digest of the settings that a stored run cannot change. It leaves out defaults, so new settings keep it."""
    fixed = keys_where(lambda each: not (each.editable or each.role == "bookkeeping" or each.key == "env.id"))
    values = {key: value for key, value in flatten(config).items() if key in fixed and value != SETTINGS[key].default}
    return f"{zlib.crc32(msgspec.json.encode(values, order='sorted')):08x}"


def with_values(config: Config, values: Mapping[str, Any]) -> Config:
    """A copy of `config` with checked values put in."""
    for key, value in values.items():
        key, argument = split_argument(key)
        section, _, name = key.partition(".")
        if argument:
            value = {**getattr(config, section).kwargs, argument: value}
        if section in SECTIONS:
            value = msgspec.structs.replace(getattr(config, section), **{name: value})
        config = msgspec.structs.replace(config, **{section: value})
    return config


def _tidied(value: Any) -> Any:
    """Parse numbers given as text, and refuse those that are not finite."""
    if isinstance(value, list | tuple):
        return [_tidied(item) for item in value]
    if isinstance(value, str):
        if value.lower() == "none":
            return None
        if re.fullmatch(r"\s*[-+]?[\d._]+(e[-+]?\d+)?\s*|[-+]?(nan|inf(inity)?)", value, re.IGNORECASE):
            value = float(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("not a finite number")
    return value
