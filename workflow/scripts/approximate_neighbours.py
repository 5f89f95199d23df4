from find_neighbours import main as main
