from bot.models.conversations import Conversation, Order, Remark, Silence
from bot.models.deliveries import Delivery
from bot.models.links import Link, Write

__all__ = ["Conversation", "Delivery", "Link", "Order", "Remark", "Silence", "Write"]
