"""The classifiers that catsphere is compared with. Each returns the test rows' probabilities."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def text_columns(table):
    return [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]


def as_text(table):
    return table.assign(**{name: table[name].map(str) for name in text_columns(table)})


def as_categories(train, test):
    both = pd.concat([train, test]).astype(dict.fromkeys(text_columns(train), "category"))
    both = both.set_axis(range(both.shape[1]), axis=1)  # LightGBM refuses some names
    return both[: len(train)], both[len(train) :]


def lightgbm(train, test, labels, **options):
    from lightgbm import LGBMClassifier

    train, test = as_categories(train, test)
    return LGBMClassifier(verbose=-1, n_jobs=1, **options).fit(train, labels).predict_proba(test)


def bagged_lightgbm(train, test, labels, **options):
    """The mean of five small models, each stopped early on a fold."""
    from lightgbm import LGBMClassifier, early_stopping

    (train, test), found = as_categories(train, test), []
    for fit, held in StratifiedKFold(5, shuffle=True, random_state=0).split(train, labels):
        model = LGBMClassifier(
            n_estimators=2000,
            learning_rate=0.05,
            num_leaves=12,
            colsample_bytree=0.6,
            verbose=-1,
            n_jobs=1,
            **options,
        )
        stopping = {
            "eval_set": [(train.iloc[held], labels[held])],
            "callbacks": [early_stopping(50, verbose=False)],
        }
        found.append(model.fit(train.iloc[fit], labels[fit], **stopping).predict_proba(test))
    return np.mean(found, axis=0)


def logistic(train, test, labels):
    """Cross-validated, on standardized numbers and one-hot levels."""
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore")
    columns = make_column_transformer((levels, text_columns(train)), remainder=numbers)
    model = make_pipeline(columns, LogisticRegressionCV(scoring="neg_log_loss", max_iter=300))
    return model.fit(as_text(train), labels).predict_proba(as_text(test))


def catboost(train, test, labels):
    from catboost import CatBoostClassifier

    model = CatBoostClassifier(verbose=0, thread_count=1, allow_writing_files=False)
    return model.fit(as_text(train), labels, cat_features=text_columns(train)).predict_proba(
        as_text(test)
    )


def ebm(train, test, labels):
    """InterpretML's explainable boosting machine, with two outer bags and up to four classes."""
    from interpret.glassbox import ExplainableBoostingClassifier

    if len(set(labels)) > 4:
        return None
    model = ExplainableBoostingClassifier(outer_bags=2, n_jobs=1)
    return model.fit(as_text(train), labels).predict_proba(as_text(test))


PEERS = {
    "LightGBM": lightgbm,
    "bagged LightGBM": bagged_lightgbm,
    "logistic": logistic,
    "CatBoost": catboost,
}
