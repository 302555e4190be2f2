package skipper

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// With routeEdits: AllStacks, the StackSet's blocks are laid over those of its Stacks, kind by kind and but for the
// port. Each Stack remembers the result. So its routes stay as they are when there is nothing to lay over them any
// more: when the field or the block is removed, and while an edit is invalid.

// maxRecordBytes leaves half of what the API server allows to a Stack's other annotations.
const maxRecordBytes = maxAnnotationBytes / 2

// blocks is Skipper's part of some routing.
type blocks struct {
	Ingress    *v1.Ingress    `json:"ingress,omitempty"`
	RouteGroup *v1.RouteGroup `json:"routegroup,omitempty"`
}

// overlayRecord is the value of v1.AnnotationOverlay.
type overlayRecord struct {
	// Over is the hash of the Stack's own blocks. An edit of those makes the record void.
	Over string `json:"over"`
	blocks
}

func blocksOf(routing *v1.Routing) blocks { return blocks{routing.Ingress, routing.RouteGroup} }

// in returns some routing with these blocks in place of its own.
func (b blocks) in(routing v1.Routing) v1.Routing {
	routing.Ingress, routing.RouteGroup = b.Ingress, b.RouteGroup
	return routing
}

// following returns the blocks with each kind replaced by the asked one, if there is one.
func (b blocks) following(asked *v1.Routing) blocks {
	if own := b.Ingress; own != nil && asked.Ingress != nil {
		b.Ingress = new(*asked.Ingress)
		b.Ingress.BackendPort = own.BackendPort
	}
	if own := b.RouteGroup; own != nil && asked.RouteGroup != nil {
		b.RouteGroup = new(*asked.RouteGroup)
		b.RouteGroup.BackendPort = own.BackendPort
	}
	return b
}

func (b blocks) same(other blocks) bool {
	return reflect.DeepEqual(b.Ingress, other.Ingress) && reflect.DeepEqual(b.RouteGroup, other.RouteGroup)
}

func editsAllStacks(set *v1.StackSet) bool {
	return set.Spec.RouteEdits == v1.RouteEditsAllStacks && hasBlock(&set.Spec.Routing)
}

// overlaying is one search for the overlays of a container.
type overlaying struct {
	*model.Container
	routers router.List
	// checked and valid keep the answer of askedIsValid.
	checked, valid bool
}

// Overlay implements router.Overlaying.
func (Router) Overlay(c *model.Container, all router.List) {
	o := overlaying{Container: c, routers: all}
	for i := range c.Stacks {
		if s := &c.Stacks[i]; mayBeOverlaid(s) {
			s.Overlay = o.edited(s)
		}
	}
	o.lend()
}

// Overlays implements router.Overlaying.
func (Router) Overlays(field string) bool {
	inBlock := strings.HasPrefix(field, "spec.ingress.") || strings.HasPrefix(field, "spec.routegroup.")
	return inBlock && !strings.HasSuffix(field, ".backendPort")
}

// mayBeOverlaid is false for an arm that is to get no requests.
func mayBeOverlaid(s *model.Stack) bool {
	return s.Unreadable == "" && (!s.IsArm() || model.Routed(&s.Spec.Routing))
}

// edited returns what the edits of the StackSet have made of a Stack's blocks, or nil if they are still its own.
func (o *overlaying) edited(s *model.Stack) *model.Overlay {
	record, recorded := s.Annotations[v1.AnnotationOverlay]
	follows := editsAllStacks(o.StackSet)
	if !recorded && !follows {
		return nil
	}
	own := blocksOf(&s.Spec.Routing)
	last := own
	if recorded {
		last = remembered(record, own)
	}
	if follows {
		if next := o.followed(s, last); !next.same(last) && o.askedIsValid() {
			last = next
		}
	}
	if last.same(own) {
		return nil
	}
	overlay := &model.Overlay{Routing: last.in(s.Spec.Routing), Hash: model.Hash(last)}
	if text := change.Encode(overlayRecord{model.Hash(own), last}); len(text) <= maxRecordBytes {
		overlay.Record = string(text)
	}
	return overlay
}

// followed gives a Stack that has no block all those of the StackSet.
func (o *overlaying) followed(s *model.Stack, last blocks) blocks {
	asked := &o.StackSet.Spec.Routing
	if last == (blocks{}) {
		return o.fitted(asked, s)
	}
	return last.following(asked)
}

// remembered returns the blocks in a Stack's record, or its own if the record is void or mangled.
func remembered(text string, own blocks) blocks {
	var record overlayRecord
	if len(text) > maxRecordBytes || json.Unmarshal([]byte(text), &record) != nil || record.Over != model.Hash(own) {
		return own
	}
	if routing := record.in(v1.Routing{}); !hasBlock(&routing) || checkBlocks(&routing) != nil {
		return own
	}
	return record.blocks
}

// fitted returns some blocks with the port of a Stack that has none of them. It returns none if it has no such port.
func (o *overlaying) fitted(source *v1.Routing, s *model.Stack) blocks {
	port, own := o.routers.Port(&s.Spec.Routing)
	if !own {
		port, _ = portOf(source)
	}
	if !own || port.Type == intstr.String {
		port = intstr.FromInt32(offeredPort(s, port))
	}
	if port.IntVal == 0 {
		return blocks{}
	}
	var fitted blocks
	if source.Ingress != nil {
		fitted.Ingress = &v1.Ingress{BackendPort: port}
	}
	if source.RouteGroup != nil {
		fitted.RouteGroup = &v1.RouteGroup{BackendPort: port.IntValue()}
	}
	return fitted.following(source)
}

// offeredPort returns the number of a port of a Stack's Service, or 0 if it has no such port.
func offeredPort(s *model.Stack, port intstr.IntOrString) int32 {
	if service := model.Find[*corev1.Service](s.Owned, s.ServiceName); service != nil {
		for i := range service.Spec.Ports {
			offered := &service.Spec.Ports[i]
			if port == intstr.FromInt32(offered.Port) || port == intstr.FromString(offered.Name) {
				return offered.Port
			}
		}
	}
	return 0
}

func (o *overlaying) askedIsValid() bool {
	if !o.checked {
		o.checked, o.valid = true, checkEdit(o.Container) == nil
	}
	return o.valid
}

// checkBlocks refuses all that a new Stack must not have.
func checkBlocks(routing *v1.Routing) error {
	var r Router
	if err := r.CheckLimits(routing); err != nil {
		return fmt.Errorf("spec.%w", err)
	}
	return cmp.Or(r.Validate(routing), r.CheckNew(routing))
}

// checkEdit says why the StackSet's blocks cannot be given to all its Stacks, if so.
func checkEdit(c *model.Container) error {
	asked := &c.StackSet.Spec.Routing
	if err := checkBlocks(asked); err != nil {
		return err
	}
	for i := range c.Stacks {
		if problem := checkBackends(asked.RouteGroup, &c.Stacks[i]); problem != nil {
			return errors.New(problem.Message)
		}
	}
	return nil
}

// reportInvalidEdit stalls a StackSet whose edit is to reach all Stacks, and cannot.
func reportInvalidEdit(b *change.Builder, c *model.Container) {
	behind := func(s model.Stack) bool {
		present := blocksOf(s.Routing())
		return present == blocks{} || !present.following(&c.StackSet.Spec.Routing).same(present)
	}
	if !editsAllStacks(c.StackSet) || !slices.ContainsFunc(c.Stacks, behind) {
		return
	}
	if err := checkEdit(c); err != nil {
		b.Stall(c.StackSet, v1.ReasonInvalidSpec, change.EventFailedManageStackSet, "%v", err)
	}
}

func overlayHash(s *model.Stack) string {
	if s.Overlay == nil {
		return ""
	}
	return s.Overlay.Hash
}

// markOverlay has a route say which overlay of a Stack it was made from, since the Stack's generation cannot tell.
// It takes the annotations of the live route, which are nil if there is none.
func markOverlay(desired *change.Desired, s *model.Stack, kind model.Kind, live map[string]string) {
	hash := overlayHash(s)
	if hash == "" && live[v1.AnnotationOverlayHash] == "" {
		return
	}
	mark := change.Annotation{Key: v1.AnnotationOverlayHash, Value: hash, Absent: hash == ""}
	desired.Computed = append(desired.Computed, mark)
	if _, managed := live[v1.AnnotationManagedKeys]; managed {
		return
	}
	// An inherited route has no record of its keys, so those that an edit has dropped must be named.
	for key := range blockAnnotations(&s.Spec.Routing, kind) {
		_, kept := desired.Annotations[key]
		if !kept && !slices.ContainsFunc(desired.Computed, func(known change.Annotation) bool { return known.Key == key }) {
			desired.Computed = append(desired.Computed, change.Annotation{Key: key, Absent: true})
		}
	}
}
