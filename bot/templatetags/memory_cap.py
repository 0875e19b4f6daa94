from django import template

from dashboard.judging.memory_cap import remark_in

register = template.Library()
register.filter("on_memory", remark_in)
