"""German: the words that the reader's facts need. Its texts are otherwise treated as the default's."""

from kgmem.lang.base import Language


class German(Language):
    name = "german"


LANGUAGE = German()
