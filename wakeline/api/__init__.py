"""The public Python API. `wakeline` itself has all of these names."""

from wakeline.api.client import Client, connect, open
from wakeline.domain.errors import Unavailable, UsageError, WakelineError
from wakeline.shapes.aggregate import AggregateReply, Bucket, Metric
from wakeline.shapes.assisted import AskReply, ExtractReply, Message, OffloadReply
from wakeline.shapes.common import Order, Record
from wakeline.shapes.describe import DescribeReply
from wakeline.shapes.filter import FilterReply
from wakeline.shapes.get import GetReply
from wakeline.shapes.history import HistoryReply
from wakeline.shapes.memory import BlockReply, ForgetReply, NewMemory, RecallReply, RememberManyReply, RememberReply
from wakeline.shapes.pushes import PushReply
from wakeline.shapes.related import RelatedReply
from wakeline.shapes.search import SearchReply
from wakeline.shapes.upkeep import ConsolidateReply, FeedbackReply
from wakeline.shapes.where import AllOf, AnyOf, Condition

__all__ = [
    "AggregateReply",
    "AllOf",
    "AnyOf",
    "AskReply",
    "BlockReply",
    "Bucket",
    "Client",
    "Condition",
    "ConsolidateReply",
    "DescribeReply",
    "ExtractReply",
    "FeedbackReply",
    "FilterReply",
    "ForgetReply",
    "GetReply",
    "HistoryReply",
    "Message",
    "Metric",
    "NewMemory",
    "OffloadReply",
    "Order",
    "PushReply",
    "RecallReply",
    "Record",
    "RelatedReply",
    "RememberManyReply",
    "RememberReply",
    "SearchReply",
    "Unavailable",
    "UsageError",
    "WakelineError",
    "connect",
    "open",
]
