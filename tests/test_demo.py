from examples import demo


def test_the_demo_learns_three_rules_from_six_calls(capsys):
    demo.show_learning()
    assert capsys.readouterr().out.count("the binder is asked") == 3
