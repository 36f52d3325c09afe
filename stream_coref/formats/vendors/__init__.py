"""One reader for each vendor: a decoded record in, items out. Partials yield nothing; unknown fields are ignored."""

from stream_coref.formats.vendors import (
    assemblyai,
    azure,
    contact_lens,
    deepgram,
    genesys,
    google,
    lca,
    transcribe,
    twilio,
    vcon,
)

VENDORS = (
    contact_lens.LIVE,
    contact_lens.POST_CALL,
    transcribe.LIVE,
    transcribe.POST_CALL,
    lca.LIVE,
    genesys.LIVE,
    twilio.LIVE,
    deepgram.LIVE,
    deepgram.PRERECORDED,
    assemblyai.LIVE,
    azure.LIVE,
    google.INSIGHTS,
    vcon.VCON,
)
