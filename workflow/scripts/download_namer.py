from download_weights import main as main
