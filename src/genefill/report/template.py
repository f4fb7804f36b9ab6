"""The pages' templates, which share one head and one style sheet."""

from typing import Any

from jinja2 import Environment, PackageLoader


def rendered(template: str, **values: Any) -> str:
    """The page as text. Every value is escaped, so a user's label stays text."""
    environment = Environment(loader=PackageLoader("genefill.report", "."), autoescape=True)
    return environment.get_template(template).render(**values)
