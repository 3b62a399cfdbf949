"""From a query to ranked records. `ranker` is the way in.

parsing      query, profiles, stop_words, known_words, spelling
candidates   pool, which fills itself by gathering and from the lanes
text lane    text_lane, bm25, row_scores, section_scores, term_arrays
vector lane  vector_*
link lane    link_lane, edges, turns, feedback, votes; linked, for `follow`
order        fusion, arranging, interleaving, and the optional assistants/
showing      excerpts, phrases
"""
