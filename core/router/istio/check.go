package istio

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/core/apirules"
	"github.com/stackshift-io/stackshift/core/pattern"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	// maxRegexBytes is Istio's limit.
	maxRegexBytes = 1024
	// maxRegexes bounds the work of checking a block, which each pass does.
	maxRegexes = 64
)

// checkBlock refuses what Istio's webhook would, and what Istio would accept and then ignore.
func checkBlock(block *v1.VirtualService, n naming) error {
	for _, key := range [...]string{v1.AnnotationAcknowledged, v1.AnnotationAwaited, v1.AnnotationEarlierBackends} {
		if _, set := block.Metadata.Annotations[key]; set {
			return fmt.Errorf("%s.metadata.annotations has %s, which is the controller's: remove it", blockPath, key)
		}
	}
	if err := checkRegexCount(block.Rules); err != nil {
		return err
	}
	return cmp.Or(
		apirules.PortNumber(blockPath+".backendPort", block.BackendPort),
		apirules.Each(blockPath+".gateways", block.Gateways, checkGateway),
		n.checkHosts(block),
		apirules.Metadata(blockPath+".metadata", block.Metadata.Labels, block.Metadata.Annotations),
		apirules.Each(blockPath+".rules", block.Rules, checkRule),
		checkOrder(block.Rules),
	)
}

func checkRegexCount(rules []v1.VirtualServiceRule) error {
	regexes, classes := 0, 0
	count := func(test *v1.StringMatch) {
		if test != nil && test.Regex != "" {
			regexes, classes = regexes+1, classes+pattern.Classes(test.Regex)
		}
	}
	for i := range rules {
		for _, match := range rules[i].Match {
			count(match.URI)
			for _, test := range match.Headers {
				count(&test)
			}
		}
	}
	if regexes > maxRegexes || classes > pattern.MaxClasses {
		return fmt.Errorf(`%s.rules has %d regexes with %d Unicode classes such as \pL, and the limits are %d and %d: `+
			"use fewer", blockPath, regexes, classes, maxRegexes, pattern.MaxClasses)
	}
	return nil
}

func checkOrder(rules []v1.VirtualServiceRule) error {
	at := slices.IndexFunc(rules, func(rule v1.VirtualServiceRule) bool { return takesAll(rule.Match) })
	if at < 0 || at == len(rules)-1 {
		return nil
	}
	return fmt.Errorf("%s.rules[%d] takes every request, so no later rule would get one: put it last", blockPath, at)
}

// takesAll reports whether some matches leave no request out.
func takesAll(matches []v1.VirtualServiceMatch) bool {
	return len(matches) == 0 || slices.ContainsFunc(matches, func(match v1.VirtualServiceMatch) bool {
		return len(match.Headers) == 0 && (match.URI == nil || match.URI.Prefix == "/" || match.URI.Regex == ".*")
	})
}

func checkRule(path string, rule *v1.VirtualServiceRule) error {
	return cmp.Or(
		apirules.Each(path+".match", rule.Match, checkMatch),
		apirules.IfSet(path+".rewrite", rule.Rewrite, checkRewrite),
		apirules.IfNotZero(path+".timeout", rule.Timeout, checkDuration),
		apirules.IfSet(path+".retries", rule.Retries, checkRetries),
	)
}

func checkMatch(path string, match *v1.VirtualServiceMatch) error {
	for _, name := range slices.Sorted(maps.Keys(match.Headers)) {
		if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" || name == "" {
			return fmt.Errorf("%s.headers has %.80q: use lower-case letters, digits and dashes", path, name)
		}
		if isIgnoredHeader(name) {
			return fmt.Errorf("%s.headers has %s, which Istio ignores: remove it", path, name)
		}
		if err := checkTest(fmt.Sprintf("%s.headers[%q]", path, name), new(match.Headers[name])); err != nil {
			return err
		}
	}
	return cmp.Or(
		apirules.Refuse(match.URI == nil && len(match.Headers) == 0, path, "is empty: give it a uri or headers"),
		apirules.Refuse(match.URI != nil && *match.URI == v1.StringMatch{}, path+".uri",
			"is empty: set exact, prefix or regex"),
		apirules.IfSet(path+".uri", match.URI, checkTest),
	)
}

// isIgnoredHeader reports whether Istio drops a test of a header, so that the rest of the match takes more requests.
func isIgnoredHeader(name string) bool {
	return name == "uri" || name == "scheme" || name == "method" || name == "authority"
}

// checkTest allows one with no field, which asks only for the presence of a header.
func checkTest(path string, test *v1.StringMatch) error {
	set := slices.DeleteFunc([]string{test.Exact, test.Prefix, test.Regex}, func(text string) bool { return text == "" })
	if len(set) > 1 {
		return fmt.Errorf("%s has more than one of exact, prefix and regex: keep one", path)
	}
	if err := checkRegex(test.Regex); err != nil {
		return fmt.Errorf("%s.regex %w", path, err)
	}
	return nil
}

// checkRegex returns an error that starts with a verb.
func checkRegex(regex string) error {
	if len(regex) > maxRegexBytes {
		return fmt.Errorf("comes to a pattern of %d bytes, and Istio allows %d: shorten it", len(regex), maxRegexBytes)
	}
	_, err := pattern.Check(regex)
	return err
}

func checkRewrite(path string, rewrite *v1.VirtualServiceRewrite) error {
	return apirules.Refuse(*rewrite == v1.VirtualServiceRewrite{}, path, "is empty: set uri or authority")
}

func checkDuration(path, text string) error {
	if d, err := time.ParseDuration(text); err != nil || d < time.Millisecond || d%time.Millisecond != 0 {
		return fmt.Errorf("%s is %.80q: give a duration in whole milliseconds from 1ms, such as 5s", path, text)
	}
	return nil
}

func checkRetries(path string, retries *v1.VirtualServiceRetries) error {
	return cmp.Or(
		apirules.AtLeast(path+".attempts", &retries.Attempts, 0),
		apirules.Refuse(retries.Attempts == 0 && *retries != v1.VirtualServiceRetries{}, path,
			"has settings and no attempts: raise attempts, or remove the rest"),
		apirules.IfNotZero(path+".perTryTimeout", retries.PerTryTimeout, checkDuration),
		apirules.IfNotZero(path+".retryOn", retries.RetryOn, checkRetryOn),
	)
}

// checkRetryOn checks only the form, as the conditions depend on the version of Envoy.
func checkRetryOn(path, conditions string) error {
	for condition := range strings.SplitSeq(conditions, ",") {
		status, err := strconv.Atoi(condition)
		if !isLabel(condition) || err == nil && (status < 100 || status > 599) {
			return fmt.Errorf("%s has %.80q: list conditions or statuses with only commas between, as in 503,reset",
				path, condition)
		}
	}
	return nil
}
