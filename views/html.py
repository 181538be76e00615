"""Fills the HTML templates. All text is escaped."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from streamcut.views.tables import Table


def render(template: str, **values: object) -> str:
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.tests["table"] = lambda block: isinstance(block, Table)
    return environment.get_template(f"{template}.html").render(**values)
