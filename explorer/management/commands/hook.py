from explorer.management.agents.base import AgentCommand


class Command(AgentCommand):
    name = "hook"
