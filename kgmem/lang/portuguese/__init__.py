"""Portuguese: the words that the reader's facts need. Its texts are otherwise treated as the default's."""

from kgmem.lang.base import Language


class Portuguese(Language):
    name = "portuguese"


LANGUAGE = Portuguese()
