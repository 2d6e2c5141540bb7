"""Two-stage text-to-SQL (section 6 of the DIR paper): rewrite the question, then parse it alone."""

from ..metrics.sql_metric.database import Database, QueryError, Rows
from .conversation import Conversation, Turn
from .endpoint import EndpointParser
from .local import LocalParser
from .schema import Schema

__all__ = ["Conversation", "Database", "EndpointParser", "LocalParser", "QueryError", "Rows", "Schema", "Turn"]
