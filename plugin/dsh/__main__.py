from plugin.dsh.worker import Worker
from plugin.service.channel import Channel

Worker(Channel.claim_stdio()).serve()
