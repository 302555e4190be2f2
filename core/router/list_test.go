package router_test

import (
	"errors"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"
)

func TestRoutersSideBySideMustAgreeOnThePort(t *testing.T) {
	at := func(noun, port string) *fake { return &fake{noun: noun, port: intstr.Parse(port)} }
	other := intstr.FromInt32(81)
	for name, c := range map[string]struct {
		routers []*fake
		want    string
	}{
		"the same number":     {[]*fake{at("a", "80"), at("b", "80")}, ""},
		"a name and a number": {[]*fake{at("a", "http"), at("b", "80")}, ""},
		"one is not asked":    {[]*fake{at("a", "80"), {port: other, dropped: true}}, ""},
		"one has no objects":  {[]*fake{at("a", "80"), {port: other, statusOnly: true}}, ""},
		"the third differs": {
			[]*fake{at("a", "80"), at("b", "80"), at("c", "81")},
			"spec.c.backendPort is 81 but that of spec.a is 80: set them to the same number",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := textOf(listOf(c.routers...).Validate(nil)); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestEveryRouterIsHeardByEachCheck(t *testing.T) {
	for objector := range 3 {
		fakes := []*fake{{}, {}, {}}
		fakes[objector].objection = errors.New("no")
		list := listOf(fakes...)
		for check, err := range map[string]error{
			"Validate": list.Validate(nil), "CheckLimits": list.CheckLimits(nil),
			"CheckNew": list.CheckNew(nil), "CheckName": list.CheckName(nil, ""),
		} {
			if err == nil {
				t.Errorf("%s ignores router %d", check, objector)
			}
		}
	}
}

func TestThePortIsThatOfTheFirstRouterThatIsAskedFor(t *testing.T) {
	list := listOf(
		&fake{port: intstr.FromInt32(1), dropped: true}, &fake{port: intstr.FromInt32(2)}, &fake{port: intstr.FromInt32(3)},
	)
	if port, asked := list.Port(nil); !asked || port.IntVal != 2 {
		t.Errorf("the port is %v, and asked is %v", port, asked)
	}
	if _, asked := list[:1].Port(nil); asked {
		t.Error("a router that is not asked for gives a port")
	}
}

func TestMessagesNameEveryRouter(t *testing.T) {
	list := listOf(&fake{noun: "a"}, &fake{noun: "b"}, &fake{noun: "c"})
	for _, c := range []struct{ got, want string }{
		{list[:1].Fields(), "spec.a"},
		{list.Fields(), "spec.a, spec.b or spec.c"},
		{listOf(&fake{noun: "a"}, &fake{}, &fake{noun: "c"}).Remedy(), "give a, or c"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
