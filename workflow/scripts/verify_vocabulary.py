from check_vocabulary import main as main
