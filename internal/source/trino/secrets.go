package trino

import (
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
)

// entrusted reports whether the environment's secret is meant for a server. It is for the hosts
// that HostVariable names, or else for a store's only https cluster. known has the addresses of the store's tables.
func entrusted(server *url.URL, known []string) (bool, error) {
	if server.Scheme != "https" || os.Getenv(PasswordVariable)+os.Getenv(TokenVariable) == "" {
		return false, nil
	}
	if named := os.Getenv(HostVariable); named != "" {
		return slices.ContainsFunc(strings.Split(named, ","), func(host string) bool { return sameHost(server, host) }), nil
	}
	for _, address := range known {
		if other, err := parseURL(address); err == nil && other.Scheme == "https" && !sameHost(server, other.Host) {
			return false, fmt.Errorf("the password or token could be for %s or for %s; name its host in %s",
				server.Host, other.Host, HostVariable)
		}
	}
	return true, nil
}

// sameHost compares a server with a host and its port, which may be left out if it is 443.
func sameHost(server *url.URL, host string) bool {
	return strings.EqualFold(strings.TrimSuffix(server.Host, ":443"), strings.TrimSuffix(strings.TrimSpace(host), ":443"))
}
