from bot.models.allowances import Spending
from bot.models.conversations import Conversation, Order, Remark, Silence
from bot.models.deliveries import Delivery
from bot.models.links import Link, Write
from bot.models.merge_groups import MergeGroup
from bot.models.published_parts import PublishedPart, PublishingProblem

__all__ = [
    "Conversation",
    "Delivery",
    "Link",
    "MergeGroup",
    "Order",
    "PublishedPart",
    "PublishingProblem",
    "Remark",
    "Silence",
    "Spending",
    "Write",
]
