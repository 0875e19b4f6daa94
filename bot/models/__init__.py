from bot.models.allowances import Spending
from bot.models.conversations import Conversation, Order, Remark, Silence
from bot.models.deliveries import Delivery
from bot.models.links import Link, Write
from bot.models.merge_groups import MergeGroup

__all__ = [
    "Conversation",
    "Delivery",
    "Link",
    "MergeGroup",
    "Order",
    "Remark",
    "Silence",
    "Spending",
    "Write",
]
