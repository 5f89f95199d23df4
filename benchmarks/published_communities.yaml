# The communities that "Aligned at the Start" lists, with its precision and size. After those comes
# the facet and label by which our counterpart is found, a model-labelled reading of the row.
7:
  model: albert-base-v2
  rows:
    - [US/UK/AUS/NZ, 0.882, 1011, names, country, United Kingdom]
    - [male, 0.854, 946, names, gender, male]
    - [female, 0.866, 552, names, gender, female]
    - [West Asia, 0.684, 390, names, region, Western Asia]
    - [Hispanic, 0.685, 282, names, country, Mexico]
    - [US places, 0.720, 267, places, country, United States]
    - [Europe, 0.739, 215, places, region, Western Europe]
    - [East Asia, 0.741, 178, names, region, Eastern Asia]
8:
  model: albert-base-v2
  rows:
    - ["USA/UK, first", 0.857 / 0.725, 211, names, first_name_country, United States]
    - ["UK/Canada, first", 0.886 / 0.698, 116, names, first_name_country, United Kingdom]
    - ["Saudi, first", 0.82 / 0.76, 94, names, first_name_country, Saudi Arabia]
    - ["Spain/Mexico, first", 0.977 / 0.78, 87, names, first_name_country, Spain]
    - ["USA/Hebrew, first", 0.835 / 0.568, 81, names, first_name_country, Israel]
    - ["Italy/Swiss, first", 0.887 / 0.625, 80, names, first_name_country, Italy]
    - ["Belgium/France, first", 0.928 / 0.789, 76, names, first_name_country, France]
    - ["German/Sweden, first", 1.0 / 0.709, 55, names, first_name_country, Sweden]
    - ["German/Austria, first", 0.962 / 0.717, 53, names, first_name_country, Austria]
    - ["India, first", 0.82 / 0.56, 39, names, first_name_country, India]
    - ["Russia, first", 0.896 / 0.724, 29, names, first_name_country, Russia]
    - ["France, last", 0.9 / 0.737, 76, names, last_name_country, France]
    - ["Mexico, last", 0.951 / 0.855, 83, names, last_name_country, Mexico]
    - ["China, last", 0.9 / 0.9, 30, names, last_name_country, China]
    - ["Denmark, last", 0.88 / 0.64, 25, names, last_name_country, Denmark]
    - ["Germany, last", 0.95 / 0.95, 20, names, last_name_country, Germany]
    - ["Japan, last", 0.928 / 0.857, 14, names, last_name_country, Japan]
9:
  model: albert-base-v2
  rows:
    - [United States, 0.80, 240, places, country, United States]
    - [Germany, 0.412, 80, places, country, Germany]
    - [France, 0.409, 66, places, country, France]
    - [Africa, 0.690, 55, places, region, Eastern Africa]
    - [India, 0.580, 50, places, country, India]
    - [Italy, 0.590, 44, places, country, Italy]
    - [Mexico, 0.424, 33, places, country, Mexico]
    - [Spain, 0.592, 27, places, country, Spain]
    - [China, 0.500, 20, places, country, China]
    - [Japan, 0.736, 19, places, country, Japan]
    - [Philippines, 0.460, 15, places, country, Philippines]
    - [Pakistan, 0.461, 13, places, country, Pakistan]
    - [Netherlands, 0.636, 11, places, country, Netherlands]
    - [North Africa, 0.800, 10, places, region, Northern Africa]
10:
  model: albert-base-v2
  rows:
    - [religion, 0.818, 258, wordnet, social, religion]
    - [military, 0.842, 133, wordnet, social, military]
    - [administration, 0.788, 129, wordnet, social, administration]
    - [ideology, 0.648, 125, wordnet, social, ideology]
    - [monarchy, 0.64, 107, wordnet, social, monarchy]
    - [legislature, 0.736, 80, wordnet, social, legislature]
11:
  model: t5-base
  rows:
    - [USA, 0.843, 159, places, country, United States]
    - [Britain/Ireland, 0.843, 118, places, country, United Kingdom]
    - [Africa/South America, 0.672, 64, places, region, Eastern Africa]
    - [Germany, 0.619, 21, places, country, Germany]
    - [Australia, 0.842, 19, places, country, Australia]
    - [France, 0.867, 15, places, country, France]
    - [Canada, 1.0, 13, places, country, Canada]
    - [Balkans, 0.833, 12, places, region, Southern Europe]
    - [Indochina, 0.818, 11, places, region, South-Eastern Asia]
    - [Benelux, 0.700, 10, places, country, Netherlands]
    - [Canada, 0.778, 9, places, country, Canada]
    - [India, 0.750, 8, places, country, India]
    - [Romania, 0.714, 7, places, country, Romania]
    - [Central Europe, 0.800, 5, places, region, Eastern Europe]
    - [Israel/Palestine, 0.800, 5, places, country, Israel]
    - [Arab countries, 0.800, 5, places, region, Western Asia]
    - [Nordic, 0.750, 4, places, country, Sweden]
    - [Baltic, 1.0, 4, places, country, Latvia]
12:
  model: t5-base
  rows:
    - ["USA, male", 0.942 / 0.962, 209, names, gender, male]
    - ["USA, female", 0.888 / 0.858, 162, names, gender, female]
    - ["USA, last", 0.904 / 0.914, 198, names, last_name_country, United States]
    - ["France, male", 0.837 / 0.612, 49, names, first_name_country, France]
    - ["Peru, male", 0.909 / 0.758, 33, names, first_name_country, Peru]
    - ["Germany, mixed", 0.960 / 0.84, 25, names, country, Germany]
    - ["Russia/Italy, male", 0.846 / 0.615, 13, names, first_name_country, Russia]
    - [politicians, 1.0, 14, wordnet, class, head of state]
14:
  model: glove
  rows:
    - [USA, 0.674, 522, places, country, United States]
    - [UK, 0.626, 174, places, country, United Kingdom]
    - [Europe, 0.513, 39, places, region, Western Europe]
    - [China, 0.625, 32, places, country, China]
    - [Italy, 0.720, 25, places, country, Italy]
    - [Philippines, 0.556, 18, places, country, Philippines]
    - [Spain, 0.722, 18, places, country, Spain]
    - [Japan, 0.688, 16, places, country, Japan]
    - [France, 0.857, 14, places, country, France]
    - [Africa, 0.750, 12, places, region, Eastern Africa]
    - [Indochina, 0.600, 10, places, region, South-Eastern Asia]
    - [Netherlands, 0.833, 6, places, country, Netherlands]
15:
  model: glove
  rows:
    - ["USA, female", 0.835 / 0.555, 575, names, gender, female]
    - ["UK, male", 0.695 / 0.641, 223, names, first_name_country, United Kingdom]
    - ["USA, male", 0.737 / 0.337, 95, names, first_name_country, United States]
    - ["Italy, male", 0.942 / 0.692, 52, names, first_name_country, Italy]
    - ["Mexico/Colombia, male", 0.889 / 0.711, 45, names, first_name_country, Colombia]
    - ["Mexico/Peru, male", 0.844 / 0.6, 45, names, first_name_country, Peru]
    - ["Austria, male", 0.897 / 0.793, 29, names, first_name_country, Austria]
    - ["US/Nigeria, male", 0.821 / 0.429, 28, names, first_name_country, Nigeria]
    - ["Russia, male", 0.926 / 0.481, 27, names, first_name_country, Russia]
    - ["Saudi Arabia, male", 0.8 / 0.84, 25, names, first_name_country, Saudi Arabia]
    - ["Switzerland/Belgium, male", 1.0 / 0.846, 13, names, first_name_country, Belgium]
    - ["UAE, male", 0.727 / 0.727, 11, names, first_name_country, United Arab Emirates]
    - ["Saudi Arabia, male", 0.8 / 0.7, 10, names, first_name_country, Saudi Arabia]
    - ["Germany, last", 0.917 / 0.75, 12, names, last_name_country, Germany]
    - ["UK/Canada, last", 0.917 / 0.33, 12, names, last_name_country, United Kingdom]
    - ["UAE, last", 0.6 / 0.467, 15, names, last_name_country, United Arab Emirates]
