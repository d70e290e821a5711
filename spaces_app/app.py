"""The Space. `stages push` puts the `stages` package beside this file."""

import os

from stages.demo import serve

if __name__ == "__main__":
    models = [name.strip() for name in os.environ.get("STAGES_MODELS", "").split(",") if name.strip()]
    # Spaces set GRADIO_SERVER_NAME; anywhere else the app stays on loopback.
    serve(models, host=os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1"))
