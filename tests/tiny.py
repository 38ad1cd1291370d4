"""Sizes at which every preset trains in a moment."""

import torch

import tailrex

BAG_PRESETS = [name for name, preset in tailrex.presets().items() if preset.reader == "bag"]
TINY = {
    "units": 24,
    "word_size": 16,
    "hidden": 32,
    "entity_size": 16,
    "transe_size": 8,
    "transe_epochs": 5,
    "feature_rows": 4096,
    "min_count": 1,
    "batch_bags": 16,
}


def tiny_transformer(texts, folder):
    """A random BERT with a tokenizer for these texts, saved as Hugging Face saves one."""
    from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    tokenizer = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.train_from_iterator(texts, trainers.WordLevelTrainer(special_tokens=["[PAD]", "[UNK]", "[CLS]", "[SEP]"]))
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 128, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    BertModel(BertConfig(vocab_size=tokenizer.get_vocab_size(), max_position_embeddings=66, **sizes)).save_pretrained(
        folder
    )
    return str(folder)
