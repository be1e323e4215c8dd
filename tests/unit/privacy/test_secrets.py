import pytest

from syclcheck.privacy.secrets import Secrets

HEX = "3f9a1c0b7d2e4f6a8b0c1d2e3f4a5b6c7d8e9f01"
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJ6cSJ9.c2lnbmF0dXJl"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Authorization: token SEKRET99887766", "Authorization: <secret-1>"),
        ('login password="correct horse battery" failed', 'login password="<secret-1>" failed'),
        ("password: correct horse battery\nnext line", "password: <secret-1>\nnext line"),
        ('{"apiKey": "a \\" b", "n": 1}', '{"apiKey": "<secret-1>", "n": 1}'),
        ("passwd='never closed, and more", "passwd=<secret-1>"),
        ("db_pass => 'x y'", "db_pass => '<secret-1>'"),
        (f"got {JWT}.", "got <secret-1>"),
        (f"WANDB_KEY={HEX}", "WANDB_KEY=<secret-1>"),
        (f"session {HEX} ended", "session <secret-1> ended"),
        ("tool --api-key hunter two", "tool --api-key <secret-1>"),
        ("train --passphrase correcthorse", "train --passphrase <secret-1>"),
        ("train --password-prod 'a b' -v", "train --password-prod '<secret-1>' -v"),
        ("train --pwd swordfish", "train --pwd <secret-1>"),
        ("train --credentials x", "train --credentials <secret-1>"),
        ("AZURE_KEY_EASTUS=abcd1234xyz", "AZURE_KEY_EASTUS=<secret-1>"),
        ("HF_TOKENS='abcd1234efgh'", "HF_TOKENS='<secret-1>'"),
        ("Password:\nhunter\nnext line", "Password:\n<secret-1>\nnext line"),
        ("password:\n  correct horse", "password:\n  <secret-1>"),
        ("curl -u ann:p4ss x", "curl -u <secret-1> x"),
        ("https://ann:p@s/s@mirror.example/simple", "https://<secret-1>@mirror.example/simple"),
        ("/opt/ghp_abcdefghijklmnop/lib", "/opt/<secret-1>/lib"),
        ("using wJalrXUtnFEMI/K7MDENG/bPxRfiCY3XAMPL9KEYq now", "using <secret-1> now"),
        ("id Zq8fK2mX9pL4vB7nR1tY6wC3", "id <secret-1>"),
        ("-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----\nend", "<secret-1>\nend"),
        ("sent s3cr3tvalue\ntoken=s3cr3tvalue", "sent <secret-1>\ntoken=<secret-1>"),
        ("PGPASS=Tr0ub", "PGPASS=<secret-1>"),
        ("http_proxy=ann:Pw99@proxy.example:8080", "http_proxy=<secret-1>@proxy.example:8080"),
        ("https://conda.example/t/ac-1a2b3c4d-1111/x", "https://conda.example/t/<secret-1>/x"),
        ("docker login -u ann -p hunter", "docker login -u ann -p <secret-1>"),
        ("login ann password hunter", "login ann password <secret-1>"),
        ('"name": "DB_PASSWORD", "value": "hunter"', '"name": "DB_PASSWORD", "value": "<secret-1>"'),
        ("<password>hunter</password>", "<password><secret-1></password>"),
        ("it is from-the-job's-variable.", "it is <secret-1>."),
    ],
)
def test_secrets_go(text, left):
    environment = {"DEPLOY_TOKEN": "from-the-job's-variable"}
    assert Secrets(environment).removed_from(text) == left
    assert Secrets(environment).removed_from(left) == left


@pytest.mark.parametrize(
    "text",
    [
        "NEOReadDebugKeys=1 max_tokens=512 tokenizer: fast PWD=/srv/x",
        "Enter password:\nRuntimeError: UR_RESULT_ERROR_DEVICE_LOST",
        "token_embd.weight: failed to allocate; pad_token_id: 5; EOS token = 128001 x",
        "apptainer exec --pwd /work --cpu-pin 3 --token-file /run/x --max-tokens 5 MAX_KEY_LENGTH=128",
        "libauth.so.1: cannot open shared object file: /opt/token:/usr/lib",
        "undefined symbol: _ZN4sycl3_V16detail22get_kernel_bundle_implERKNS0_7contextERKSt6vectorINS0_6deviceESaIS6_EE",
        "/nix/store/0c7c96gikmzv87i7lv3vq5s1cmfjd6zf-intel-compute-runtime-24.39/lib/libigdrcl.so",
        "zeCommandListAppendLaunchKernel2Ext intel_sub_group_block_write_us16 OverrideDefaultFP64Settings",
        "HuC auth: failed -110; unexpected token: '}'; get key: CL_INVALID_VALUE; SIG=11; bypass=on",
        "Its form is Key:Value,Key:Value; pass: LoopUnroll; sycl::key::x; unexpected token here",
        "2210110f-a100-0332-faff-fdfb8b170000 0x00007ffff707f1d6 https://example.org:8080/a@b",
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert Secrets({"SSH_AUTH_SOCK": "/srv/x", "USE_TOKEN": "1"}).removed_from(text) == text
