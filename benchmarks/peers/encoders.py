"""Encoders alone, with tokenising. They resolve nothing, so a resolver built on one can only be slower."""

from collections.abc import Callable

from benchmarks.calls import Call, count_clauses
from benchmarks.measuring import memory, timed
from benchmarks.peers import Trial, UnavailableError

MINILM = "Xenova/all-MiniLM-L6-v2"
DISTILROBERTA = "distilbert/distilroberta-base"
WINDOW = 512  # tokens, with the two that open and close a sequence
LIVE_STRIDE = 8


def time_minilm(calls: list[Call], warm_up: list[Call]) -> Trial:
    """The standard int8 export, a clause at a time."""
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(_download(MINILM, "tokenizer.json"))
    tokenizer.no_padding()  # as published, it pads every clause to 128 tokens
    tokenizer.enable_truncation(WINDOW)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    graph = onnxruntime.InferenceSession(_download(MINILM, "onnx/model_quantized.onnx"), options)

    def encode(text: str) -> None:
        ids = np.array([tokenizer.encode(text).ids])
        graph.run(None, {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)})

    encode(warm_up[0][0][1])
    latencies = [timed(encode, text) for call in calls for _, text in call]
    return Trial(len(latencies), sum(latencies), memory(peak=True), latencies)


def time_distilroberta_whole(calls: list[Call], warm_up: list[Call]) -> Trial:
    """Each finished dialog once, in windows that do not overlap."""
    encode = _load_distilroberta(last_window_only=False)
    encode(warm_up[0][:8])
    seconds = sum(timed(encode, call) for call in calls)
    return Trial(count_clauses(calls), seconds, memory(peak=True))


def time_distilroberta_live(calls: list[Call], warm_up: list[Call]) -> Trial:
    """The latest window again at each clause, as a batch resolver must when it is used live."""
    encode = _load_distilroberta(last_window_only=True)
    encode(warm_up[0][:8])
    moments = [(call, heard) for call in calls for heard in range(1, len(call) + 1)]
    latencies = [timed(encode, call[:heard]) for call, heard in moments[::LIVE_STRIDE]]
    return Trial(len(latencies), sum(latencies), memory(peak=True), latencies)


def _load_distilroberta(*, last_window_only: bool) -> Callable[[Call], None]:
    try:
        import torch
        import transformers
    except ImportError:
        raise UnavailableError("it needs torch and transformers: pip install '.[train]'") from None
    from tokenizers import Tokenizer

    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tokenizer = Tokenizer.from_file(_download(DISTILROBERTA, "tokenizer.json"))
    model = transformers.AutoModel.from_pretrained(DISTILROBERTA, add_pooling_layer=False).float().eval()
    room = WINDOW - 2

    @torch.inference_mode()
    def encode(call: Call) -> None:
        ids = tokenizer.encode(" ".join(text for _, text in call), add_special_tokens=False).ids
        for start in [max(0, len(ids) - room)] if last_window_only else range(0, len(ids), room):
            model(torch.tensor([[model.config.bos_token_id, *ids[start : start + room], model.config.eos_token_id]]))

    return encode


def _download(repository: str, name: str) -> str:
    from huggingface_hub import hf_hub_download  # comes with tokenizers

    try:
        return hf_hub_download(repository, name)
    except OSError as error:
        raise UnavailableError(f"{repository} could not be downloaded ({type(error).__name__})") from None
