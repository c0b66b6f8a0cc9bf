-- Scores around joining a forum. A value that would rest on fewer than five authors is NULL.
CALL extremism_derived.publish_results(
    'trajectory_results', 'One row per trajectory, factor, group and month.',
    'factor', 'The factor''s name in the model that the run used, or Mean of factors.',
    'cohort', 'joiners or controls.',
    'month', 'Months since joining: 0 starts at the joining post, and -1 ends just before it.',
    'smoothed', 'The LOESS curve through the authors'' monthly means.',
    'mean', 'The mean of the authors'' means in this month, before smoothing.',
    'authors', 'Authors with a scored post in this month.'
);

CALL extremism_derived.publish_results(
    'trajectory_changes', 'One row per trajectory and factor.',
    'factor', 'The factor''s name in the model that the run used, or Mean of factors.',
    'difference', 'The joiners'' change minus the controls''.',
    'joiners_change', 'The mean, over joiners, of their mean score after joining minus before.',
    'controls_change', 'The same for controls, around their own dates.',
    'joiners', 'Joiners with scored posts both before and after.',
    'controls', 'Controls with scored posts both before and after.'
);
