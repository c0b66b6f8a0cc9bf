-- Differences between two groups of posts. NULL marks what too few clusters cannot support.
CALL extremism_derived.publish_results(
    'compare_results', 'One row per comparison and factor.',
    'difference', 'Group A minus group B. Each author counts once, or each post where the unit is post.',
    'effect_size', 'The difference over the pooled SD of authors'' means, or of posts where the unit is post.',
    'p_value', 'Two-sided. NULL with fewer than five units on a side.',
    'p_adjusted', 'After Holm''s adjustment for testing every factor.',
    'unit', 'What is taken as independent: author, forum, or post under the paper''s protocol.',
    'mean_a', 'Group A''s mean.',
    'mean_b', 'Group B''s mean.',
    'units_a', 'Independent units in group A.',
    'units_b', 'Independent units in group B.',
    'authors_a', 'Known authors in group A.',
    'authors_b', 'Known authors in group B.',
    'posts_a', 'Posts counted in group A.',
    'posts_b', 'Posts counted in group B.'
);
