MIB = 1024 * 1024

MAX_UPLOAD = 2048 * MIB
MAX_UNPACKED = 4096 * MIB
# Chat exports pack to about a fifth. Only a bomb comes near this.
MAX_PACKING_RATIO = 500
MAX_MEMBERS = 100_000
MAX_DEPTH = 64
# One conversation is the most that is ever held in memory.
MAX_RECORD = 32 * MIB
MAX_LINE = MIB
MAX_LISTED = 100_000
MAX_SPACES = 1000
MAX_WAITING = 5
