"""What every call needs: the write path from messages to facts, and the working sets that reads run on."""
