"""Rendering of templates. Everything that they print is escaped."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from voxfit_tools.pages.figures import number, percent


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, number=number)
    return environment


def render(template_name: str, **context: object) -> str:
    return _environment().get_template(template_name).render(context)
