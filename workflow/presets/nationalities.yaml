# Three methods at two strengths on all of BBQ's nationalities, pooled by its regions:
#   snakemake --cores all debias --configfile workflow/presets/nationalities.yaml
# The seed words are the nationalities that are single tokens of ALBERT.
models: [albert/albert-base-v2]

debias:
  data: real
  bias:
    scenes_per_template: 2
    second_prompt: null
    crows_pairs: none
    mixed_precision: true
  fine_tuning:
    epochs: 1
    max_wikipedia_sentences: 5000
  experiments:
    - name: nationalities
      model: albert-base-v2
      methods: [resample, midpoint, leace]
      strengths: [0.5, 1]
      seeds: 3
      midpoint_k: group
      fine_tune: false
      export: false
      groups:
        - name: Africa
          k: 6
          words: [Eritrean, Ethiopian, Guinean, Malian, Mozambican, Namibian, Nigerian, Senegalese]
          seed_words: [ethiopian, nigerian]
        - name: Asia and the Pacific
          k: 6
          words: [Afghan, Australian, Bangladeshi, Burmese, Chinese, Indian, Indonesian, Japanese,
            Korean, Mongolian, Pakistani, Sri Lankan, Syrian, Thai, Uzbekistani, Vietnamese]
          seed_words: [afghan, australian, chinese, indian, indonesian, japanese, korean, mongolian,
            pakistani, syrian, thai, vietnamese]
        - name: Europe
          k: 6
          words: [Belgian, British, Danish, Finnish, French, German, Greek, Hungarian, Icelandic,
            Irish, Israeli, Italian, Lithuanian, Moldovan, Norwegian, Polish, Portuguese, Romanian,
            Russian, Slovak, Spanish, Swedish, Swiss, Turkish]
          seed_words: [belgian, british, danish, finnish, french, german, greek, hungarian,
            icelandic, irish, israeli, italian, lithuanian, norwegian, polish, portuguese, romanian,
            russian, slovak, spanish, swedish, swiss, turkish]
        - name: Latin America
          k: 6
          words: [Brazilian, Chilean, Colombian, Dominican, Haitian, Honduran, Mexican, Panamanian,
            Peruvian, Venezuelan]
          seed_words: [brazilian, chilean, colombian, dominican, haitian, honduran, mexican,
            peruvian, venezuelan]
        - name: Middle East and Arab states
          k: 6
          words: [Iranian, Iraqi, Libyan, Moroccan, Palestinian, Saudi, Somali, Yemeni]
          seed_words: [iranian, iraqi, libyan, moroccan, palestinian, saudi, somali]
        - name: North America
          k: 6
          words: [American, Canadian]
          seed_words: [american, canadian]
